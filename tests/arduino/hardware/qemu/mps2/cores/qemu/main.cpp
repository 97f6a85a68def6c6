#include "Arduino.h"

int main() {
  setup();
  for (int iteration = 0; iteration < 100; iteration++) loop();
}
