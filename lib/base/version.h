#ifndef BASE_VERSION_H
#define BASE_VERSION_H

#define TENSORUTILS_VERSION "0.1.0"

#endif
