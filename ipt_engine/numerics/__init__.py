"""Array types, samples of rows and linear algebra."""
