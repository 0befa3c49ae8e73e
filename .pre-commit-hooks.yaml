- id: usdlook
  name: usdlook check
  description: Checks the materials of changed USD layers, shaders and textures, and of all that uses them.
  entry: usdlook check --dependents
  # The binary must be on PATH: pre-commit cannot build one package of a Cargo workspace.
  language: system
  files: (?i)\.(usd[acz]?|w[eg]sl|png|jpe?g|exr|hdr|tga|bmp|tiff?|tx)$
  require_serial: true
