# The claims of the SEA paper. Its Models 1 and 2 are W2VV++, each with one of Model 3's two encoders.
- {claim: "SEA > W2VV++: Model 3 > 1", better: sea.model3, worse: sea.model1, published: [[Model 3], [Model 1]]}
- {claim: "SEA > W2VV++: Model 3 > 2", better: sea.model3, worse: sea.model2, published: [[Model 3], [Model 2]]}
# On the two models of its submitted runs.
- {claim: "Pre-training helps: 3b > 3", better: sea.model3b, worse: sea.model3, published: [[Model 3b], [Model 3]]}
- {claim: "Pre-training helps: 4b > 4", better: sea.model4b, worse: sea.model4, published: [[Model 4b], [Model 4]]}
- {claim: "Clip features help: 3c > 3", better: sea.model3c, worse: sea.model3, published: [[Model 3c], [Model 3]]}
- {claim: "Clip features help: 4c > 4", better: sea.model4c, worse: sea.model4, published: [[Model 4c], [Model 4]]}
- {claim: "Fusion helps: Run 1 > 3b", better: sea.run1, worse: sea.model3b, published: [[Run 1], [Model 3b]]}
- {claim: "Fusion helps: Run 1 > 4c", better: sea.run1, worse: sea.model4c, published: [[Run 1], [Model 4c]]}
