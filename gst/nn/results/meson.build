# SPDX-License-Identifier: LGPL-2.1-or-later
# What the installed headers declare, with the comments that introspection reads.
gstnn_sources += files('editing.c', 'editor.c', 'object.c', 'reading.c', 'store.c')

results_sources = files(
  'appending.c',
  'attachment.c',
  'event_log.c',
  'events.c',
  'following/branches.c',
  'following/compositor.c',
  'following/delivery.c',
  'following/filter.c',
  'following/following.c',
  'following/geometry.c',
  'following/loss.c',
  'following/orientation_tags.c',
  'following/repeats.c',
  'following/topology.c',
  'json.c',
  'json_writer.c',
  'mask.c',
  'mask_memory.c',
  'meta.c',
  'parts/classes.c',
  'parts/embedding.c',
  'parts/keypoints.c',
  'parts/kinds.c',
  'parts/mask.c',
  'parts/rotated_box.c',
  'parts/track.c',
  'regions_export.c',
  'regions_import.c',
  'shapes.c',
  'structures.c',
  'track_series.c',
)
results_sources += analytics_dep.found() ? files('analytics_export.c', 'analytics_import.c') : files('analytics_none.c')
