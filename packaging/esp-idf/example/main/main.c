#include "../../../sample.c"
