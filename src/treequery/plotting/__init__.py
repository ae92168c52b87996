"""Pictures of trees and routes, drawn with Matplotlib."""
