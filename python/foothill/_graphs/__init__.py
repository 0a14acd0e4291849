"""What the importers of TensorFlow, ONNX and MindSpore's fused graphs share."""
