// The part of Arduino's API that the sketches use, over semihosting.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct SerialPort {
  void begin(unsigned long) const {}
  explicit operator bool() const { return true; }
  void print(const char *text) const { fputs(text, stdout); }
  void println(const char *text) const { puts(text); }
};
static const SerialPort Serial = {};

// The sketches call it only after a fatal error.
inline void delay(unsigned long) { exit(1); }

void setup();
void loop();
