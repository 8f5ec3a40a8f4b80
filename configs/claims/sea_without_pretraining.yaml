# For a profile without captioned images, which cannot make the paper's fused runs.
- {claim: "Fusion helps: 3, 3c, 4, 4c > 3", better: sea.fused, worse: sea.model3}
- {claim: "Fusion helps: 3, 3c, 4, 4c > 4c", better: sea.fused, worse: sea.model4c}
