CREATE VIEW moves AS
SELECT ts, paid FROM pays WHERE kind = 'cash'
UNION ALL
SELECT ts, 2 * paid FROM pays WHERE paid > 20;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(paid) AS paid
FROM TUMBLE(TABLE moves, DESCRIPTOR(ts), INTERVAL '10' MINUTE) GROUP BY window_start, window_end;
