CREATE TABLE room (name text);
