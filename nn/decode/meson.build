# SPDX-License-Identifier: LGPL-2.1-or-later
nn_sources += files(
  'activation.c', 'blazeface.c', 'checks.c', 'corners.c', 'detect.c', 'detr.c', 'fastestdet.c',
  'formats.c', 'landmarks.c', 'lists.c', 'mask.c', 'matrix.c', 'prototypes.c', 'rows.c',
  'scoring.c', 'shapes.c', 'ssd_anchors.c', 'suppression.c', 'yolo26.c', 'yolov5.c',
  'yolov5_heads.c', 'yolov7.c', 'yolov8.c', 'yolov8_heads.c', 'yunet.c',
)
nn_sources += files('components.c', 'ctc.c', 'text_boxes.c')
