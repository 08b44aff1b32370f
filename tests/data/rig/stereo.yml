%YAML:1.0
---
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 80., 0., 32., 0., 80., 24., 0., 0., 1. ]
# flags: +fix_aspectRatio
D1: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -2.5000000000000000e-01, 1.2500000000000000e-01, 0., 0., 0. ]
# flags: +fix_aspectRatio
M2: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 80., 0., 32., 0., 80., 24., 0., 0., 1. ]
# flags: +fix_aspectRatio
D2: !!opencv-matrix
   rows: 14
   cols: 1
   dt: d
   data: [ -2.5000000000000000e-01, 0., 0., 0., 0., 0., 0., 0.,
       1.5625000000000000e-02, 0., 7.8125000000000000e-03, 0.,
       1.2500000000000000e-01, -2.5000000000000000e-01 ]
# flags: +fix_aspectRatio
imageSize: !!opencv-matrix
   rows: 2
   cols: 1
   dt: d
   data: [ 64., 48. ]
# flags: +fix_aspectRatio
R: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 1., 0., 0., 0., 1., 0., 0., 0., 1. ]
# flags: +fix_aspectRatio
T: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -1., 0., 0. ]
# flags: +fix_aspectRatio
