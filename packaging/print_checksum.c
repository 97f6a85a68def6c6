// Prints the host's result for the self-test, which packaging/bundle.cmake writes into its header.
#include <inttypes.h>
#include <stdio.h>

#include "salient_self_test.h"

int main(void) {
  static uint8_t memory[SALIENT_SELF_TEST_BYTES];
  uint32_t checksum;
  salient_status_t status = salient_compute_test_checksum(memory, sizeof memory, &checksum);
  if (status != SALIENT_OK) {
    fprintf(stderr, "the self-test failed on the host: %s\n", salient_status_message(status));
    return 1;
  }
  printf("0x%08" PRIx32 "u", checksum);
  return 0;
}
