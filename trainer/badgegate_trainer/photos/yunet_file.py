"""These name the file of YuNet that is used, and where its makers publish it."""

REPOSITORY = "opencv/face_detection_yunet"
NAME = "face_detection_yunet_2023mar.onnx"
BYTES = 232_589
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
