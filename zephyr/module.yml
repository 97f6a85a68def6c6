name: salient
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
samples:
  - zephyr/sample
