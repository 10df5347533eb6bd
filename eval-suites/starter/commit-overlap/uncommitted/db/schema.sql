CREATE TABLE room (name text);
ALTER TABLE room ADD projector boolean; -- draft
