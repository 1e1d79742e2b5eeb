// The macros of <sys/param.h> that device code uses.
#pragma once

#define NBBY 8
#define MAXPATHLEN PATH_MAX
#define MIN(first, second) ((first) < (second) ? (first) : (second))
#define MAX(first, second) ((first) > (second) ? (first) : (second))
