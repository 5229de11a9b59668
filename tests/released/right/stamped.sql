SELECT id, NOW() AS loaded_at FROM parcels;
