CREATE TABLE orders (
  order_id BIGINT, shop STRING, amount INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'kafka');

CREATE TABLE pays (
  order_id BIGINT, kind STRING, paid INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'kafka');

CREATE TABLE shops (shop STRING, city STRING) WITH ('connector' = 'kafka');
