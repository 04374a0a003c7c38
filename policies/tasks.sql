CREATE TABLE task_results (task_id INTEGER NOT NULL, response TEXT);
INSERT INTO task_results VALUES (425, 'All tests pass.');
