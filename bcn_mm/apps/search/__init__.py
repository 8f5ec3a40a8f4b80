"""An index of videos, searched by sentence, picture or video."""
