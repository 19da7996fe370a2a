-- Rows as they are stored at schema 6. Never edit them: users' databases will not change either.
UPDATE releases SET frozen = TRUE, write_back_key = 'github.com/org/deploy main';
