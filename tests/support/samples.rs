//! The table, the query and the rows that most tests start from.

/// Two lines, so a query after it starts on line 3.
pub const ORDERS: &str = "CREATE TABLE orders (order_id BIGINT, shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'orders.csv', 'format' = 'csv');\n";

pub const TUMBLE: &str = "SELECT window_start, window_end, shop, COUNT(*) AS cnt, SUM(amount) AS revenue
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end, shop;\n";

/// Line 4 is late.
pub const ROWS: &str = "\
1,north,10,2026-03-01 09:01:00.000
2,north,20,2026-03-01 09:02:00.000
3,south,5,2026-03-01 09:11:00.000
4,north,7,2026-03-01 09:03:00.000
";

pub const BATCH: &str = "SET 'execution.runtime-mode' = 'batch';";
