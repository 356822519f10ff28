//! Jobs, reviews, dismissals and schemas.
