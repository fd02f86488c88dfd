package result_test

import (
	"context"
	"fmt"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/result"
)

func ExampleFitImages() {
	_, _, leftOut := result.FitImages(context.Background(), clients.Client{}, [][]byte{[]byte("<svg/>")})
	fmt.Println(leftOut[0])
	// Output: [Image 1, of 6 bytes, was left out: it is not a PNG, JPEG, GIF, WebP or BMP file.]
}
