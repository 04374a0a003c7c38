CREATE TABLE orders (id INTEGER, item TEXT, price REAL, note TEXT, code BLOB);
INSERT INTO orders VALUES (7, 'tea', 2.5, NULL, x'cafe');
