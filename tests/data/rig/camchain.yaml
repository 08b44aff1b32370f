cam0:
  camera_model: pinhole
  distortion_coeffs: [-0.25, 0.125, 0, 0]
  distortion_model: radtan
  intrinsics: [80.0, 80.2, 33.3, 21.9]
  resolution: [64, 48]
  rostopic: /cam0/image_raw
cam1:
  T_cn_cnm1:
  - [0.0, 0.0, 1.0, -8.0]
  - [0.0, 1.0, 0.0, 0.0]
  - [-1.0, 0.0, 0.0, 8.0]
  - [0.0, 0.0, 0.0, 1.0]
  camera_model: pinhole
  distortion_coeffs: [-0.25, 0.125, 0, 0]
  distortion_model: radtan
  intrinsics: [80.0, 80.2, 33.3, 21.9]
  resolution: [64, 48]
  rostopic: /cam1/image_raw
