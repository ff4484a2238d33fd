const docs = document.getElementById("docs");
// With no validator, Swagger UI asks no other host for anything.
SwaggerUIBundle({ domNode: docs, url: docs.dataset.schema, validatorUrl: null, deepLinking: true });
