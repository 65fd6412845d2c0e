"""Stand-ins for switches and arrays. They share no code with what configures them."""
