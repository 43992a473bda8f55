"""An answer as HTML. A file, a notebook and the service's page all show the output of these templates."""
