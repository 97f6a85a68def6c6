// Assertions for the C tests. They stay active under NDEBUG.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "salient.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define CHECK_OK(call) CHECK((call) == SALIENT_OK)
#define CHECK_ERROR(call, code) CHECK((call) == SALIENT_ERROR_##code)
