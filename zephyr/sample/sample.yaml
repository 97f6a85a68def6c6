sample:
  name: salient
tests:
  sample.salient:
    platform_allow: mps2/an386
    harness: console
    harness_config:
      type: one_line
      regex: ["subject: \\d+,\\d+ \\d+x\\d+"]
