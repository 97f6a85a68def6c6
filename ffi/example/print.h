// The examples' output.
#include <stdio.h>
#include <stdlib.h>

#include "salient.h"

static inline void exit_on_error(salient_status_t status) {
  if (status != SALIENT_OK) {
    printf("error: %s\n", salient_status_message(status));
    exit(1);
  }
}

static inline void print_rect(const char *label, salient_rect_t rect) {
  printf("%s: %u,%u %ux%u\n", label, rect.x, rect.y, rect.width, rect.height);
}
