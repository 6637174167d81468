"""Classes of video from fused picture and sound features, pooled by NetVLAD or an LSTM."""
