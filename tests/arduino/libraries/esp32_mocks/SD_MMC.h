// A mock of arduino-esp32's SD_MMC, whose card is the working directory.
#pragma once

#include <stdint.h>
#include <stdio.h>

#define FILE_WRITE "wb"

struct File {
  FILE *stream;
  explicit operator bool() const { return stream != nullptr; }
  size_t write(const uint8_t *bytes, size_t byte_count) { return fwrite(bytes, 1, byte_count, stream); }
  void close() {
    if (stream) fclose(stream);
  }
};

struct SdCard {
  bool begin(const char *, bool) const { return true; }
  File open(const char *path, const char *mode) const { return File{fopen(path + 1, mode)}; }
  bool exists(const char *path) const {
    File file = open(path, "rb");
    file.close();
    return bool(file);
  }
};
static const SdCard SD_MMC = {};
