<?xml version="1.0"?>
<opencv_storage>
<M1 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    80. 0. 32. 0. 80. 24. 0. 0. 1.</data></M1>
<!-- flags: +fix_aspectRatio -->
<D1 type_id="opencv-matrix">
  <rows>5</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -2.5000000000000000e-01 1.2500000000000000e-01 0. 0. 0.</data></D1>
<!-- flags: +fix_aspectRatio -->
<M2 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    80. 0. 32. 0. 80. 24. 0. 0. 1.</data></M2>
<!-- flags: +fix_aspectRatio -->
<D2 type_id="opencv-matrix">
  <rows>14</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -2.5000000000000000e-01 0. 0. 0. 0. 0. 0. 0. 1.5625000000000000e-02
    0. 7.8125000000000000e-03 0. 1.2500000000000000e-01
    -2.5000000000000000e-01</data></D2>
<!-- flags: +fix_aspectRatio -->
<imageSize type_id="opencv-matrix">
  <rows>2</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    64. 48.</data></imageSize>
<!-- flags: +fix_aspectRatio -->
<R type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    1. 0. 0. 0. 1. 0. 0. 0. 1.</data></R>
<!-- flags: +fix_aspectRatio -->
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -1. 0. 0.</data></T>
<!-- flags: +fix_aspectRatio -->
</opencv_storage>
