emit:
  - "@typespec/openapi3"
options:
  "@typespec/openapi3":
    openapi-versions: [3.2.0]
    seal-object-schemas: true
    omit-unreachable-types: false
warn-as-error: true
