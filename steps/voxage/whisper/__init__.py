"""The first layers of Whisper's encoder, on ONNX Runtime."""
