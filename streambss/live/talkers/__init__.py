"""Who is there, where they sit, and which stream and id each has."""
