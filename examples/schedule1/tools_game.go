package main

import "github.com/gamebridge/gamebridge/bridge"

// The arguments of the tools for NPCs, the player, items, places and saves.
type (
	none     struct{}
	position struct {
		X float64 `json:"x" jsonschema_description:"From -10000 to 10000."`
		Y float64 `json:"y" jsonschema_description:"Height, from -10 to 1000."`
		Z float64 `json:"z" jsonschema_description:"From -10000 to 10000."`
	}
	place struct {
		Position position `json:"position" jsonschema_description:"A point in the world."`
	}
	npc struct {
		ID string `json:"npc_id" jsonschema:"minLength=1" jsonschema_description:"An id from s1_list_npcs, such as kyle_cooley."`
	}
	npcFilter struct {
		Filter string `json:"filter,omitempty" jsonschema:"enum=conscious,enum=unconscious,enum=in_building,enum=in_vehicle" jsonschema_description:"Which NPCs to list. The mod lets everyone through in_building and in_vehicle."`
	}
	npcMove struct {
		npc
		place
	}
	npcHealth struct {
		npc
		Health float64 `json:"health" jsonschema_description:"From 0 to 1000."`
	}
	item struct {
		ID string `json:"item_id" jsonschema:"minLength=1" jsonschema_description:"An id from s1_list_items, in the same letter case."`
	}
	itemFilter struct {
		Category string `json:"category,omitempty" jsonschema_description:"Ignored by the mod."`
	}
	itemStack struct {
		item
		Quantity float64 `json:"quantity" jsonschema:"default=1" jsonschema_description:"How many. The mod always reads 1."`
	}
	itemDrop struct {
		itemStack
		place
	}
	property struct {
		ID   string `json:"property_id,omitempty" jsonschema_description:"The property's id. Give this or property_name."`
		Name string `json:"property_name,omitempty" jsonschema_description:"The property's name."`
	}
	building struct {
		ID   string `json:"building_id,omitempty" jsonschema_description:"The building's id. Give this or building_name."`
		Name string `json:"building_name,omitempty" jsonschema_description:"The building's name."`
	}
	vehicle struct {
		ID string `json:"vehicle_id" jsonschema:"minLength=1" jsonschema_description:"The vehicle's id."`
	}
	logFilter struct {
		Last    int    `json:"last_n_lines,omitempty" jsonschema:"minimum=1" jsonschema_description:"Keep the last so many matching lines. Not with first_n_lines."`
		First   int    `json:"first_n_lines,omitempty" jsonschema:"minimum=1" jsonschema_description:"Keep the first so many matching lines."`
		Keyword string `json:"keyword,omitempty" jsonschema_description:"Text that a line must contain, in any letter case."`
		From    string `json:"from_timestamp,omitempty" jsonschema_description:"Earliest time, as HH:mm:ss or HH:mm:ss.fff. Any other form is ignored."`
		To      string `json:"to_timestamp,omitempty" jsonschema_description:"Latest time, in the same form."`
		Include string `json:"include_pattern,omitempty" jsonschema_description:"A .NET regular expression that a line must match, in any letter case."`
		Exclude string `json:"exclude_pattern,omitempty" jsonschema_description:"One that it must not match."`
	}
	saveSlot struct {
		Index int `json:"slot_index" jsonschema:"minimum=0" jsonschema_description:"A slot_index from s1_list_saves. The first is 0."`
	}
)

func addGameTools(b *bridge.Bridge, game *bridge.Game) {
	forward[npcFilter](b, game, bridge.Tool{
		Name: "s1_list_npcs", ReadOnly: true,
		Description: "List the NPCs, each with id, name, position, health and whether it is conscious.",
	})
	forward[npc](b, game, bridge.Tool{
		Name: "s1_get_npc", ReadOnly: true,
		Description: "Get one NPC's name, position, health, consciousness and GameObject name.",
	})
	forward[npc](b, game, bridge.Tool{
		Name: "s1_get_npc_position", ReadOnly: true,
		Description: "STUB: the mod answers with the origin for any id. s1_get_npc has the real position.",
	})
	forward[npcMove](b, game, bridge.Tool{
		Name: "s1_teleport_npc", Destructive: true, Idempotent: true,
		Description: "STUB: meant to move an NPC. The mod checks the arguments and reports success, and nobody moves.",
	})
	forward[npcHealth](b, game, bridge.Tool{
		Name: "s1_set_npc_health", Destructive: true, Idempotent: true,
		Description: "STUB and BROKEN: meant to set an NPC's health. The mod refuses every number.",
	})

	forward[none](b, game, bridge.Tool{
		Name: "s1_get_player", ReadOnly: true,
		Description: "Get the player's position, rotation, health, money and network role. A save must be loaded.",
	})
	forward[none](b, game, bridge.Tool{
		Name: "s1_get_player_inventory", ReadOnly: true,
		Description: "List the items on the player's hotbar. The mod may never answer if it cannot turn an item into JSON.",
	})
	forward[place](b, game, bridge.Tool{
		Name: "s1_teleport_player", Destructive: true, Idempotent: true,
		Description: "Move the player to a point in the world.",
	})
	forward[itemStack](b, game, bridge.Tool{
		Name: "s1_add_item_to_player", Additive: true,
		Description: "STUB: meant to give the player an item. The mod checks the id and reports success, and adds nothing.",
	})

	forward[itemFilter](b, game, bridge.Tool{
		Name: "s1_list_items", ReadOnly: true,
		Description: "List every kind of item, with id, name, description and stack limit. Category and price are placeholders.",
	})
	forward[item](b, game, bridge.Tool{
		Name: "s1_get_item", ReadOnly: true,
		Description: "Get one kind of item by its id. Category, price and legal status are placeholders.",
	})
	forward[itemDrop](b, game, bridge.Tool{
		Name: "s1_spawn_item", Additive: true,
		Description: "STUB: meant to put an item in the world. The mod checks the arguments and reports success, and nothing appears.",
	})

	forward[none](b, game, bridge.Tool{
		Name: "s1_list_properties", ReadOnly: true,
		Description: "STUB: meant to list the properties. The mod's list is always empty; try s1_find_gameobjects.",
	})
	forward[property](b, game, bridge.Tool{
		Name: "s1_get_property", ReadOnly: true,
		Description: "STUB: meant to describe a property and who is inside. The mod echoes the id or name with placeholders.",
	})
	forward[none](b, game, bridge.Tool{
		Name: "s1_list_buildings", Method: "list_properties", ReadOnly: true,
		Description: "STUB: s1_list_properties under another name. The mod's list is always empty.",
	})
	forward[none](b, game, bridge.Tool{
		Name: "s1_list_vehicles", ReadOnly: true,
		Description: "STUB: meant to list the vehicles. The mod's list is always empty; try s1_find_gameobjects.",
	})
	forward[vehicle](b, game, bridge.Tool{
		Name: "s1_get_vehicle", ReadOnly: true,
		Description: "STUB: meant to describe a vehicle. The mod answers with placeholders for any id.",
	})

	forward[none](b, game, bridge.Tool{
		Name: "s1_get_game_state", ReadOnly: true,
		Description: "Get the current scene, the network role and the loaded mods. game_time is always 0.",
	})
	forward[logFilter](b, game, bridge.Tool{
		Name: "s1_capture_logs", ReadOnly: true,
		Description: "Read MelonLoader's log, filtered by time, keyword and patterns. Set a line limit: without one the whole file " +
			"comes back, and the mod logs each reply, so the next capture is larger still.",
	})
	forward[none](b, game, bridge.Tool{
		Name: "s1_list_saves", ReadOnly: true,
		Description: "List the save slots that are in use.",
	})
	forward[saveSlot](b, game, bridge.Tool{
		Name: "s1_load_save", Destructive: true,
		Description: "Load a save. The current game is left without saving. The reply comes when loading starts; s1_get_game_state " +
			"shows the scene Main once it is over.",
	})
}
