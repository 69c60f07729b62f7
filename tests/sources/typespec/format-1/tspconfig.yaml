emit: ["@typespec/openapi3"]
options:
  "@typespec/openapi3": {seal-object-schemas: true}
