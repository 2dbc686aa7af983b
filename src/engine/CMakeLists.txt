# The engine: ONNX import, the native compiler and ONNX Runtime.
