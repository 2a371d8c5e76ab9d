#pragma once

/* No system call has this number. */
#define METER_MARKER 9999
