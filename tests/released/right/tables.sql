CREATE TABLE parcels (id INT, zip STRING, note STRING, weight DECIMAL(8, 3), sent DATE)
WITH ('connector' = 'kafka', 'topic' = 'parcels', 'format' = 'json');

CREATE TABLE depots (zip STRING, depot STRING) WITH ('connector' = 'jdbc');
