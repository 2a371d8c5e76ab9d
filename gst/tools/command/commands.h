// SPDX-License-Identifier: LGPL-2.1-or-later
/* The commands of gst-nn. Each gets the arguments from its own name on, and returns the exit
 * status. */
#pragma once

enum { GST_NN_EXIT_REFUSED = 1, GST_NN_EXIT_USAGE = 2 };

int gst_nn_command_describe(int argc, char **argv);
int gst_nn_command_run(int argc, char **argv);
