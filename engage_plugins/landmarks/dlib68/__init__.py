"""The 68 facial landmarks with a dlib shape predictor."""
