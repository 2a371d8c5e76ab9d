# SPDX-License-Identifier: LGPL-2.1-or-later
# A family's position is its value in nninfer's `family`, so a new one goes last.
family_rows = ''
foreach name : [
  'yolo',
  'yolo-classify',
  'yolo-semantic',
  'yolox',
  'rtdetr',
  'blazeface',
  'face-mesh',
  'palm',
  'hand-landmarks',
  'movenet',
  'imagenet',
  'mobilenet',
  'fastestdet',
  'yunet',
  'pose-detector',
  'pose-landmarks',
  'ppocr-det',
  'ppocr-rec',
]
  literal = fs.read(name + '.ini').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  family_rows += '{"@0@", "@1@"}, '.format(name, literal)
endforeach
configure_file(output: 'rows.h', configuration: {'GST_NN_FAMILY_ROWS': family_rows})
