//! What the API server and the controller will do.
