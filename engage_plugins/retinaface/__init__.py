"""Face detection with RetinaFace."""
