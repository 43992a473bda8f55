"""Steps in running order, and the scikit-learn pipeline that runs them."""
