"""Checks language and speech models against PyTorch, and times them beside ONNX Runtime."""
