# Two rectified cameras
distortion_model: plumb_bob
cameras:
- name: left
  camera_matrix: &K [[80, 0, 32], [0, 80, 24], [0, 0, 1]]
  rectification_matrix: &R {rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
  P: [80, 0, 32, 0, 0, 80, 24, 0, 0, 0, 1, 0]
- name: right
  camera_matrix: *K
  rectification_matrix: *R
  P: [80, 0, 32, -40, 0, 80, 24, 0, 0, 0, 1, 0]
